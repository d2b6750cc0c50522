<?xml version="1.0" encoding="UTF-8"?>
<!-- A shooting gallery: a carbine that counts its rounds, a lantern to put out, and a blue doorway. -->
<story seed="7">
  <include file="parts/maskable.xml"/>
  <device name="HapticVest" fixture="vest"/>
  <device name="Lantern" fixture="lamp" type="dimmer"/>

  <agent name="carbine" type="model">
    <init>
      <gfxcommand>system make carbine as model</gfxcommand>
      <gfxcommand>carbine set model box</gfxcommand>
      <gfxcommand>carbine set size 50 600 100</gfxcommand>
      <gfxcommand>carbine set control 2@SensorServer:4095</gfxcommand>
      <gfxcommand hold="y">world add agent carbine</gfxcommand>
      <gfxcommand hold="y">world show carbine</gfxcommand>
      <gfxcommand hold="n">world set mode occlude for agent carbine</gfxcommand>
      <audcommand>system make carbine as model</audcommand>
      <audcommand>Overhead show carbine</audcommand>
    </init>
    <stateset>
      <int name="rounds">3</int>
      <int name="warnings">0</int>
    </stateset>
    <action name="fire">
      <case name="loaded">
        <guard state="rounds"><gt>0</gt></guard>
        <result state="rounds"><subt>1</subt></result>
        <audcommand>carbine play wood</audcommand>
        <asl><![CDATA[
          hit = aim(SELF);
          if (hit != "")
            <communicate signal="shot" target="{@hit}"><arg name="left">{@rounds}</arg></communicate>
        ]]></asl>
      </case>
      <case name="empty">
        <guard state="warnings"><lt>8</lt></guard>
        <result state="warnings"><add>1</add></result>
        <devcommand device="HapticVest" channel="{@warnings}">255</devcommand>
      </case>
    </action>
    <action name="reload">
      <result state="rounds"><set>3</set></result>
      <asl><![CDATA[
        for (; warnings > 0; warnings--)
          <devcommand device="HapticVest" channel="{@warnings}">0</devcommand>
      ]]></asl>
    </action>
  </agent>

  <agent name="lantern">
    <init>
      <gfxcommand>lantern set model sphere</gfxcommand>
      <gfxcommand>lantern set size 400</gfxcommand>
      <gfxcommand>lantern set position 1000 3000 2000</gfxcommand>
    </init>
    <stateset><string name="report"/></stateset>
    <statemachine name="mode">
      <state name="lit">
        <enter>
          <gfxcommand>lantern set color yellow</gfxcommand>
          <devcommand device="Lantern">255</devcommand>
        </enter>
        <transition signal="shot" to="out">
          <result state="report"><set>{@ARGS.SOURCE} had {@ARGS.left} left</set></result>
        </transition>
      </state>
      <state name="out">
        <enter>
          <gfxcommand>lantern set color black</gfxcommand>
          <devcommand device="Lantern">0</devcommand>
        </enter>
        <transition after="5" to="lit"/>
      </state>
    </statemachine>
  </agent>

  <agent name="sentry" prototype="maskable">
    <init>
      <gfxcommand>sentry set model person</gfxcommand>
      <result state="position"><set>-3000 2000 0</set></result>
    </init>
    <action name="walk">
      <gfxcommand>sentry move to -3000 {@ARGS.north} 0 in 1</gfxcommand>
    </action>
  </agent>

  <scene>
    <region name="Doorway" c1="-4000 4000 0" c2="-2000 6000 2500">
      <action name="ENTERED"><communicate signal="maskOn" target="{@ARGS.SOURCE}"/></action>
      <action name="EXITED"><communicate signal="maskOff" target="{@ARGS.SOURCE}"/></action>
    </region>
  </scene>

  <gui title="Gallery" agent="carbine">
    <value label="Warnings" state="warnings"/>
    <slider label="Rounds" state="rounds" max="30"/>
    <choice label="Lantern" agent="lantern" state="mode" options="lit, out"/>
    <button label="Reload" signal="reload"/>
  </gui>
</story>
