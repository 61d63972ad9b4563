"""Where a vehicle's window, mirrors and lights are, and from which side it is seen."""
