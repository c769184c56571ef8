"""Sources become data sets: a store of images and a table of cues."""
