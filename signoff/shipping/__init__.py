"""Installing, packaging and building on weft, tested outside the checkout."""
