from sureness._suggest.predicting import known_labels

__all__ = ["known_labels"]
