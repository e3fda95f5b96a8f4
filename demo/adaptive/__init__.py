"""An adaptive course with slides, videos, quizzes and live tracking."""
