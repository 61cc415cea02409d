"""Estimators that misbehave on cue. Workers and `--model` import them from here."""

import ctypes
import os
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin


class Centroids(ClassifierMixin, BaseEstimator):
    """The nearest class mean: quick, blind to the order of rows, and without a fast path."""

    def fit(self, X, y):
        self.before_fit(X)
        X, y = np.asarray(X, dtype=float), np.asarray(y)
        self.classes_ = np.unique(y)
        self.means_ = np.array([X[y == label].mean(axis=0) for label in self.classes_])
        return self

    def predict(self, X):
        gaps = np.asarray(X, dtype=float)[:, np.newaxis] - self.means_
        return self.classes_[(gaps**2).sum(axis=2).argmin(axis=1)]

    def before_fit(self, X):
        pass


class Counted(Centroids):
    """Counts the fits in this process, and presses Ctrl-C in the one numbered `interrupt_at`."""

    fits, interrupt_at = 0, None

    @classmethod
    def reset(cls, interrupt_at=None):
        cls.fits, cls.interrupt_at = 0, interrupt_at

    def before_fit(self, X):
        Counted.fits += 1
        if Counted.fits == Counted.interrupt_at:
            raise KeyboardInterrupt


class Signing(Centroids):
    """Leaves the number of each process that fits it in `folder`."""

    def __init__(self, folder=None):
        self.folder = folder

    def before_fit(self, X):
        Path(self.folder, str(os.getpid())).touch()


class Stalling(Signing):
    """Signs, and then hangs unless the process is a child of `caller`: so only in workers."""

    def __init__(self, folder=None, caller=None):
        self.folder, self.caller = folder, caller

    def before_fit(self, X):
        if os.getppid() != self.caller:
            super().before_fit(X)
            time.sleep(300)


class Printing(Centroids):
    def before_fit(self, X):
        print("chatter from Python")


class PrintingFromC(Printing):
    def before_fit(self, X):
        super().before_fit(X)
        os.write(1, b"chatter on the descriptor\n")
        ctypes.CDLL(None).puts(b"chatter in C's buffer")


class Complaining(Centroids):
    """Warns in each fit, and pauses so that threads interleave."""

    words = "a complaint"

    def before_fit(self, X):
        time.sleep(0.002)
        warnings.warn(self.words, UserWarning, stacklevel=1)


class Forgetful(Centroids):
    """Learns from the last rows alone, as an online learner tends to."""

    def fit(self, X, y):
        return super().fit(np.asarray(X)[-20:], np.asarray(y)[-20:])


class NeedsFrames(Centroids):
    def before_fit(self, X):
        if not hasattr(X, "columns"):
            raise TypeError("This model needs a frame.")
