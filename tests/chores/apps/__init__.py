"""The apps that chores run on."""
