"""`detg serve`: LibreTranslate's API, corrections, and a web page."""
