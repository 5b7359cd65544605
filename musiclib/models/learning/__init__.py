"""What models of every kind share: their base class, boosted trees and baselines."""
