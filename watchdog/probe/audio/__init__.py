"""What a recording of a call shows. `listen.hear` is the way in."""
