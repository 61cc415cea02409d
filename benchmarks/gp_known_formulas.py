"""Formulas to recover: a name, the formula, and the range of each input."""

SETS = {
    # Equations of the Feynman lectures that the reported half leaves out (Udrescu and Tegmark).
    "tuning": """
I.6.2 | exp(-(th/s)**2/2)/(sqrt(2*pi)*s) | s:1:3 th:1:3
I.8.14 | sqrt((x2-x1)**2+(y2-y1)**2) | x1:1:5 x2:1:5 y1:1:5 y2:1:5
I.10.7 | m/sqrt(1-v**2/c**2) | m:1:5 v:1:2 c:3:10
I.12.4 | q/(4*pi*ep*r**2) | q:1:5 ep:1:5 r:1:5
I.12.11 | q*(f+b*v*sin(th)) | q:1:5 f:1:5 b:1:5 v:1:5 th:1:5
I.13.12 | g*m1*m2*(1/r2-1/r1) | m1:1:5 m2:1:5 r1:1:5 r2:1:5 g:1:5
I.15.3t | (t-u*x/c**2)/sqrt(1-u**2/c**2) | x:1:5 c:3:10 u:1:2 t:1:5
I.16.6 | (u+v)/(1+u*v/c**2) | c:1:5 v:1:5 u:1:5
I.18.12 | r*f*sin(th) | r:1:5 f:1:5 th:0:5
I.24.6 | m*(w**2+w0**2)*x**2/4 | m:1:3 w:1:3 w0:1:3 x:1:3
I.29.4 | w/c | w:1:10 c:1:10
I.30.3 | i0*sin(n*th/2)**2/sin(th/2)**2 | i0:1:5 th:1:5 n:1:5
I.32.5 | q**2*a**2/(6*pi*ep*c**3) | q:1:5 a:1:5 ep:1:5 c:1:5
I.34.14 | (1+v/c)/sqrt(1-v**2/c**2)*w | c:3:10 v:1:2 w:1:5
I.37.4 | i1+i2+2*sqrt(i1*i2)*cos(d) | i1:1:5 i2:1:5 d:1:5
I.41.16 | h/(2*pi)*w**3/(pi**2*c**2*(exp(h/(2*pi)*w/(k*t))-1)) | w:1:5 t:1:5 h:1:5 k:1:5 c:1:5
I.44.4 | n*k*t*log(v2/v1) | n:1:5 k:1:5 t:1:5 v1:1:5 v2:1:5
I.48.2 | m*c**2/sqrt(1-v**2/c**2) | m:1:5 v:1:2 c:3:10
II.2.42 | k*(t2-t1)*a/d | k:1:5 t1:1:5 t2:1:5 a:1:5 d:1:5
II.6.15a | p/(4*pi*ep)*3*z/r**5*sqrt(x**2+y**2) | ep:1:3 p:1:3 r:1:3 x:1:3 y:1:3 z:1:3
II.8.7 | 3/5*q**2/(4*pi*ep*d) | q:1:5 ep:1:5 d:1:5
II.10.9 | s/ep/(1+chi) | s:1:5 ep:1:5 chi:1:5
II.11.17 | n*(1+p*f*cos(th)/(k*t)) | n:1:3 k:1:3 t:1:3 th:1:3 p:1:3 f:1:3
II.11.27 | n*a/(1-n*a/3)*ep*f | n:0:1 a:0:1 ep:1:2 f:1:2
II.24.17 | sqrt(w**2/c**2-pi**2/d**2) | w:4:6 c:1:2 d:2:4
II.35.18 | n/(exp(m*b/(k*t))+exp(-m*b/(k*t))) | n:1:3 k:1:3 t:1:3 m:1:3 b:1:3
II.36.38 | m*h/(k*t)+m*a/(ep*c**2*k*t)*g | m:1:3 h:1:3 k:1:3 t:1:3 a:1:3 ep:1:3 c:1:3 g:1:3
III.4.32 | 1/(exp(h/(2*pi)*w/(k*t))-1) | h:1:5 w:1:5 k:1:5 t:1:5
III.9.52 | p*f*t*2*pi/h*sin((w-w0)*t/2)**2/((w-w0)*t/2)**2 | p:1:3 f:1:3 t:1:3 h:1:3 w:1:5 w0:1:5
III.14.14 | i0*(exp(q*v/(k*t))-1) | i0:1:5 q:1:2 v:1:2 k:1:2 t:1:2
III.17.37 | b*(1+a*cos(th)) | b:1:5 a:1:5 th:1:5
III.21.20 | -r*q*a/m | r:1:5 q:1:5 a:1:5 m:1:5
""",
    # Uy, Nguyen, O'Neill, McKay and Galván-López (2011).
    "nguyen": """
Nguyen-1 | x**3+x**2+x | x:-1:1
Nguyen-2 | x**4+x**3+x**2+x | x:-1:1
Nguyen-3 | x**5+x**4+x**3+x**2+x | x:-1:1
Nguyen-4 | x**6+x**5+x**4+x**3+x**2+x | x:-1:1
Nguyen-5 | sin(x**2)*cos(x)-1 | x:-1:1
Nguyen-6 | sin(x)+sin(x+x**2) | x:-1:1
Nguyen-7 | log(x+1)+log(x**2+1) | x:0:2
Nguyen-8 | sqrt(x) | x:0:4
Nguyen-9 | sin(x)+sin(y**2) | x:0:1 y:0:1
Nguyen-10 | 2*sin(x)*cos(y) | x:0:1 y:0:1
Nguyen-11 | x**y | x:0:1 y:0:1
Nguyen-12 | x**4-x**3+y**2/2-y | x:0:1 y:0:1
""",
    # The systems that La Cava, Danai and Spector (2016) took from Strogatz, on uniform rows.
    "strogatz": """
bacres1 | 20-x-x*y/(1+x**2/2) | x:1:20 y:1:20
bacres2 | 10-x*y/(1+x**2/2) | x:1:20 y:1:20
barmag1 | sin(x-y)/2-sin(x) | x:0:6.3 y:0:6.3
barmag2 | sin(y-x)/2-sin(y) | x:0:6.3 y:0:6.3
glider1 | -x**2/20-sin(y) | x:0.5:6 y:-3:3
glider2 | x-cos(y)/x | x:0.5:6 y:-3:3
lv1 | 3*x-2*x*y-x**2 | x:0:5 y:0:5
lv2 | 2*y-x*y-y**2 | x:0:5 y:0:5
predprey1 | x*(4-x-y/(1+x)) | x:0:6 y:0:12
predprey2 | y*(x/(1+x)-0.075*y) | x:0:6 y:0:12
shearflow1 | cos(x)*cos(y)/sin(y) | x:-3:3 y:0.3:2.8
shearflow2 | (cos(y)**2+sin(y)**2/10)*sin(x) | x:-3:3 y:-3:3
vdp1 | 10*(y-(x**3-x)/3) | x:-2:2 y:-1:1
vdp2 | -x/10 | x:-2:2 y:-1:1
""",
}
