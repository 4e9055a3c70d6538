"""A reader for each kind of map file. `grids.formats.load.load_map` chooses among them."""
