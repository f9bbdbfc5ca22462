"""The gate and all that stands behind it: grants, vault, audit, toggles, sandbox and guarded HTTP."""
