"""The images of an audit: a folder, a table with images or a torch data set, all behind `images.Images`."""
