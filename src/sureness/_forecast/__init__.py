"""`forecast`: what more rows would bring."""
