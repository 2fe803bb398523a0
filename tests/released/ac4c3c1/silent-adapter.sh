echo '{"protocol":1,"name":"silent","dialects":["sse"],"input":"chunks","reports":["events"]}'
while read -r line; do id=${line#*\"id\":}; echo "{\"id\":${id%%,*},\"transcript\":{}}"; done
