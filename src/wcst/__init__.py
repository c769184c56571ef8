"""Which of several equally good cues will a network learn, and why?"""
