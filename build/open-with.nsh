; Offers Headpond under Open With for Markdown. electron-builder's own fileAssociations would make it the default.
!macro customInstall
  WriteRegStr SHCTX "Software\Classes\Headpond.Notebook" "" "Headpond notebook"
  WriteRegStr SHCTX "Software\Classes\Headpond.Notebook\shell\open\command" "" '"$INSTDIR\${APP_EXECUTABLE_FILENAME}" "%1"'
  WriteRegStr SHCTX "Software\Classes\.md\OpenWithProgids" "Headpond.Notebook" ""
!macroend

!macro customUnInstall
  DeleteRegValue SHCTX "Software\Classes\.md\OpenWithProgids" "Headpond.Notebook"
  DeleteRegKey SHCTX "Software\Classes\Headpond.Notebook"
!macroend
