"""What `init --arm` works out: the limbs, their flanges and mounts, their shapes and their home pose."""
