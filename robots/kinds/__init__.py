"""The built-in robot kinds, and gesture mode. They are plugins like any other, and import only `robots.plugin`."""
