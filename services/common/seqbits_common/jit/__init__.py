"""What every service's kernels share: compiler options, intrinsics and the base encoding."""
