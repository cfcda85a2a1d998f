name: kinds
