from course_metrics.admin import outline

__all__ = ["outline"]
