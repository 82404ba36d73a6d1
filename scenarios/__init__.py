"""The scenarios that ship with flownet."""
