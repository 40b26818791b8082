"""What any part needs of the machine: storage, progress, hardware and a cluster."""
