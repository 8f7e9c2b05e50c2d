"""Our own flow format, for products that publish none."""
