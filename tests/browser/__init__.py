"""A package, so that the browser and its servers end with the last of these tests."""
