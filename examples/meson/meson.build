# CC=poly-clang meson setup build && meson compile -C build
project('example', 'c', default_options: ['buildtype=release'])

executable('product', '../main.c', '../product.c', c_args: ['-march=native'])
