# Unified addition on ax^2 + y^2 = 1 + dx^2y^2 in extended coordinates. Q is held as the eight factors that it gives
# to E, H, F and G. Each of those is then a sum of two products, so in lanes all four come from a single pass.
# inputs: X1 Y1 Z1 T1 Y2 MinusAX2 Z2 SameZ2 X2 SameY2 MinusDT2 DT2
# outputs: X3 Y3 Z3 T3

T1 := X1*Y1/Z1; MinusAX2 := -a*X2; SameZ2 := Z2; SameY2 := Y2; DT2 := d*X2*Y2/Z2; MinusDT2 := -d*X2*Y2/Z2;
x1 := X1/Z1; y1 := Y1/Z1; x2 := X2/Z2; y2 := Y2/Z2;
x3 := (x1*y2 + y1*x2)/(1 + d*x1*x2*y1*y2); y3 := (y1*y2 - a*x1*x2)/(1 - d*x1*x2*y1*y2);

E := X1*Y2 + Y1*X2;
H := X1*MinusAX2 + Y1*SameY2;
F := Z1*Z2 + T1*MinusDT2;
G := Z1*SameZ2 + T1*DT2;
X3 := E*F; Y3 := G*H; Z3 := F*G; T3 := E*H;

simplify([x3 - X3/Z3, y3 - Y3/Z3, x3*y3 - T3/Z3]);
