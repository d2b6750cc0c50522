"""The life of a service: joining a lab, reporting on itself, and being restarted."""
