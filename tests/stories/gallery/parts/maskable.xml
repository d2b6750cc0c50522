<component>
  <prototype name="maskable" type="model">
    <action name="maskOn"><gfxcommand>world set mask on for agent {@SELF}</gfxcommand></action>
    <action name="maskOff"><gfxcommand>world set mask off for agent {@SELF}</gfxcommand></action>
  </prototype>
</component>
