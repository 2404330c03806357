"""Newton's method, EM and the samplers. They know no specification or fit."""
