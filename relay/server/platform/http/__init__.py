"""The boundary: sizes, errors, headers and strict input."""
