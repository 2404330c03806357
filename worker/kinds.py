"""The code for each kind of job, as `module:function`. A function takes a `Work`, and is imported on first use."""

KINDS: dict[str, str] = {
    "best-bundles": "worker.searches:find_bundles",
    "best-drop": "worker.searches:find_drop",
    "best-prices": "worker.searches:find_prices",
    "best-reach": "worker.searches:find_reach",
    "calibration": "worker.calibrations:run_calibration",
    "check": "worker.imports:run_check",
    "design": "worker.designs:run_design",
    "dry-run": "worker.designs:run_dry_run",
    "fit": "worker.fits:run_fit",
    "import": "worker.imports:run_import",
}
