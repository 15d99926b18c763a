"""The jobs that change a panel."""
