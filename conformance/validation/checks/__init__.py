"""The functions that the identities of `spec/formats` name: `check(file, folder, **parameters)`."""
