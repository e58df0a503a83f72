a=1 # c
bbb=2 // d

#e
   cc   =   [ 1,2 ] /* f */
resource a b{
}
unwrap {
a = "${b}"
c = "${ {a=1} }"
d="${a}${b}"
f="${
a
}"
g="${a ?
b : c}"
j=["${a}"]
l= /* c */ "${a}" /* d */
b {x="${y}"}
}
variable "a" {
type="string"
}
variable b {type=list}
variable c {
type="map"
x {
type=list
}
}
operators {
b=1- -1
d="${-1}x"
e=a?-1:-2
f={for a,b in c:a=>-b...if -1<0}
g=! a
i=[for a in[1]:a]
j=a . b [ 0 ] . * . c [ * ]
k=f (a ...)
l=p :: a :: b (1)
}
templates {
a=<<E
 ${ a }  %{ if  b }x%{ endif }
${ f(
1,
2) }
E
bbb=1
c="%{ for x in {a=1} }${ x }%{~ endfor ~}"
名前="👍🏽" # x
é=2 # y
}
brackets {
a=[{
b=1
},{
c=2
}]
d=f([
1
],[
2
]
)
y={
"a":1
(c)=3
}
w={ }
}
