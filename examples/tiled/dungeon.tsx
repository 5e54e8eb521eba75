<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.10" name="dungeon" tilewidth="16" tileheight="16" tilecount="24" columns="8">
 <image source="dungeon.png" width="128" height="48"/>
 <wangsets>
  <wangset name="Walls" type="corner" tile="-1">
   <wangcolor name="Rock" color="#52413f" tile="15" probability="1"/>
   <wangcolor name="Sand" color="#dec99c" tile="0" probability="1"/>
   <wangtile tileid="0" wangid="0,2,0,2,0,2,0,2"/>
   <wangtile tileid="1" wangid="0,1,0,2,0,2,0,2"/>
   <wangtile tileid="2" wangid="0,2,0,1,0,2,0,2"/>
   <wangtile tileid="3" wangid="0,1,0,1,0,2,0,2"/>
   <wangtile tileid="4" wangid="0,2,0,2,0,1,0,2"/>
   <wangtile tileid="5" wangid="0,1,0,2,0,1,0,2"/>
   <wangtile tileid="6" wangid="0,2,0,1,0,1,0,2"/>
   <wangtile tileid="7" wangid="0,1,0,1,0,1,0,2"/>
   <wangtile tileid="8" wangid="0,2,0,2,0,2,0,1"/>
   <wangtile tileid="9" wangid="0,1,0,2,0,2,0,1"/>
   <wangtile tileid="10" wangid="0,2,0,1,0,2,0,1"/>
   <wangtile tileid="11" wangid="0,1,0,1,0,2,0,1"/>
   <wangtile tileid="12" wangid="0,2,0,2,0,1,0,1"/>
   <wangtile tileid="13" wangid="0,1,0,2,0,1,0,1"/>
   <wangtile tileid="14" wangid="0,2,0,1,0,1,0,1"/>
   <wangtile tileid="15" wangid="0,1,0,1,0,1,0,1"/>
  </wangset>
 </wangsets>
</tileset>
