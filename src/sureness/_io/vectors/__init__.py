"""Texts and images as vectors: by TF-IDF or pixels, or by a pretrained model. None sees a label."""
