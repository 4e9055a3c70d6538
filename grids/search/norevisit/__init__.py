"""Routes that enter no cell twice. Planning one leg at a time misses many of them, so these methods are exact."""
