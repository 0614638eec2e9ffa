"""Reading: what others post, on X or anywhere else."""
