"""English words, trees and phrases. Nothing here imports torch."""
