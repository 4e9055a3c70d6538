"""Finds routes that enter no cell twice. Planning one leg at a time misses many, so there are exact methods too."""
