"""PLAN.md, SPEC.md and TASKS.md."""
