"""A reader for each kind of layout file, which gives one of its floors as a `RouteGraph`."""
