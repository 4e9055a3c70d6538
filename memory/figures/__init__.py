"""The figures of a site: what each one is, and how it is read from the store."""
