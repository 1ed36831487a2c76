"""Static checks of a wheel, for any platform from any host. Nothing in the wheel is run."""
