"""What a project folder says about itself, without a build."""
