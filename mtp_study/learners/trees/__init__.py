"""Predictive clustering trees and forests on one compiled engine."""
