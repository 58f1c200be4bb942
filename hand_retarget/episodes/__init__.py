"""Any motion, with its robot and its object, in the one form that audits, refinement and pictures work on."""
