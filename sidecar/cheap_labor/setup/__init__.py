"""Install, uninstall, doctor and the tunnel."""
