diagnostic network "Three"
node A { name: "The first; of three"; type: discrete[2] = { "~a", "a" }; position: (10, 20); }
node B { type : discrete [ 3 ] = { "x", "y", "z" }; }
node C { type : discrete [ 2 ] = { "first", "second" }; }
probability(A) { 0.3, 0.7; }
probability(B) { 0.2, 0.3, 0.5; }
probability(C | A, B) {
  (1, 0): 0.4, 0.6;
  (0, 0): 0.1, 0.9;
  (0, 1): 0.2, 0.8;
  default: 0.5, 0.5;
  (0, 2): 0.3, 0.7;
  (1, 2): 0.6, 0.4;
}
